// Trades the token for a cookie. A link carries it after "#", which a browser sends to no server.
const form = document.querySelector("form");
const message = document.querySelector(".message");

async function signIn(token) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch("api/session", { method: "POST", headers }).catch(() => null);
  if (reply?.ok) location.reload();
  else if (token) message.textContent = "That is not the token, or the server cannot be reached.";
}

function followLink() {
  const token = location.hash.match(/^#token=(.*)/)?.[1];
  if (token !== undefined) history.replaceState(null, "", location.pathname);
  // With no token too: the cookie is there, but is held back when another site links here.
  signIn(token);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(form.elements.token.value.trim());
});
addEventListener("hashchange", followLink);
followLink();
