export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

// Throws an Error whose message can be shown.
export async function call(method, path, query, body) {
  let reply;
  let value;
  try {
    reply = await fetch(address(path, query), {
      method,
      headers: body ? { "Content-Type": "application/json" } : {},
      body: body && JSON.stringify(body),
      signal: method === "GET" ? AbortSignal.timeout(6000) : null,
    });
    value = await reply.json();
  } catch {
    throw new Error("The server cannot be reached.");
  }
  if (reply.status === 401) location.reload();
  if (!reply.ok) throw new Error(value.error);
  return value;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Takes a step at most once in `ms`, and only while the page can be seen. One that fails is tried again.
export async function repeat(signal, ms, step) {
  while (!signal.aborted) {
    const pause = sleep(ms);
    if (!document.hidden) await step().catch(() => sleep(500));
    await pause;
  }
}
