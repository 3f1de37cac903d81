// The link to the daemon: requests, and a stream that notices its own loss and comes back.

export const SILENCE_MS = 8000; // the daemon beats every three seconds
const RETRY_MS = 1000; // from one attempt to the next
const WATCH_MS = 500;

export class Refused extends Error {
  constructor(reason, status) {
    super(reason);
    this.status = status;
  }
}

/** GETs, or POSTs a body. Throws Refused, with a reason fit to show. */
export async function request(path, body, patienceMs = SILENCE_MS) {
  const signal = AbortSignal.timeout(patienceMs);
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
 * Calls `heard[kind](data)` for each event at `path`. `before` runs ahead of each attempt, and
 * `linked(true | false)` tells how things stand.
 */
export function follow(path, heard, { linked, before = () => {} }) {
  let source, timer, triedAt, heardAt, hasHeard;
  let attempt = 0;

  function hangUp() {
    attempt += 1;
    source?.close();
    source = null;
    clearTimeout(timer);
  }

  function lose() {
    hangUp();
    linked(false);
    timer = setTimeout(connect, triedAt + RETRY_MS - performance.now());
  }

  // By the time of day, because timers and performance.now() stand still while a device sleeps.
  const isSilent = () => Math.abs(Date.now() - heardAt) > SILENCE_MS;

  async function connect() {
    hangUp();
    const mine = attempt;
    triedAt = performance.now();
    try {
      await before();
    } catch (refusal) {
      // Signed out from elsewhere. Loading the page again leaves nothing of the game on it.
      if (refusal.status === 401 && hasHeard && !leaving) location.reload();
      if (mine === attempt) lose();
      return;
    }
    if (mine !== attempt) return;
    source = new EventSource(path);
    source.onerror = lose;
    for (const [kind, hear] of Object.entries(heard)) {
      source.addEventListener(kind, ({ data }) => {
        if (isSilent()) return lose(); // it waited while the page slept, and is no longer true
        [heardAt, hasHeard] = [Date.now(), true];
        linked(true);
        hear(JSON.parse(data));
      });
    }
    heardAt = Date.now();
  }

  setInterval(() => source && isSilent() && lose(), WATCH_MS);

  // A browser allows a host six connections, which hidden tabs would use up; and a phone that
  // wakes must not show the past as the present.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) return connect();
    hangUp();
    linked(false);
  });
  connect();
}
