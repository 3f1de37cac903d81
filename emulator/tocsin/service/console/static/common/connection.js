// The connection to the daemon: requests, and an event stream that connects again when it is lost.

export const SILENCE_MS = 8000; // the daemon sends a heartbeat every three seconds
const RETRY_MS = 1000; // from one attempt to the next
const WATCH_MS = 500;

export class Refused extends Error {
  constructor(reason, status) {
    super(reason);
    this.status = status;
  }
}

/** GETs, or POSTs a body. Throws Refused, with a reason that can be shown to the user. */
export async function request(path, body, timeoutMs = SILENCE_MS) {
  const signal = AbortSignal.timeout(timeoutMs);
  const post = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(path, { signal, ...post });
    answer = await response.json();
  } catch {
    throw new Refused("No answer from Tocsin. Look before you try again: it may have been done.", 0);
  }
  if (!response.ok) throw new Refused(answer.reason, response.status);
  return answer;
}

let leaving = false;

/** Signs this browser out, and then shows the page at `path`. Throws Refused. */
export async function signOutTo(path) {
  leaving = true; // the stream may end before the answer comes
  try {
    await request("/api/sign-out", {});
  } catch (refusal) {
    leaving = refusal.status === 401;
    if (!leaving) throw refusal;
  }
  location.replace(path);
}

/**
 * Calls `handlers[kind](data)` for each event at `path`. `before` runs ahead of each attempt, and
 * `onStatus(true | false)` reports whether the page is connected.
 */
export function follow(path, handlers, { onStatus, before = () => {} }) {
  let source, timer, triedAt, receivedAt, hasReceived;
  let attempt = 0;

  function disconnect() {
    attempt += 1;
    source?.close();
    source = null;
    clearTimeout(timer);
  }

  function reconnectSoon() {
    disconnect();
    onStatus(false);
    timer = setTimeout(connect, triedAt + RETRY_MS - performance.now());
  }

  // This uses the time of day, because timers and performance.now() stand still while a device sleeps.
  const isSilent = () => Math.abs(Date.now() - receivedAt) > SILENCE_MS;

  async function connect() {
    disconnect();
    const mine = attempt;
    triedAt = performance.now();
    try {
      await before();
    } catch (refusal) {
      // Signed out from elsewhere. Loading the page again leaves nothing of the game on it.
      if (refusal.status === 401 && hasReceived && !leaving) location.reload();
      if (mine === attempt) reconnectSoon();
      return;
    }
    if (mine !== attempt) return;
    source = new EventSource(path);
    source.onerror = reconnectSoon;
    for (const [kind, handle] of Object.entries(handlers)) {
      source.addEventListener(kind, ({ data }) => {
        if (isSilent()) return reconnectSoon(); // it waited while the page slept, and is no longer true
        receivedAt = Date.now();
        hasReceived = true;
        onStatus(true);
        handle(JSON.parse(data));
      });
    }
    receivedAt = Date.now();
  }

  setInterval(() => source && isSilent() && reconnectSoon(), WATCH_MS);

  // A browser allows a host six connections, which hidden tabs would use up. Also, a phone
  // that wakes must not show an old state.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) return connect();
    disconnect();
    onStatus(false);
  });
  connect();
}
