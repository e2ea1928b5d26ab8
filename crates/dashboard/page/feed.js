// Requests to the server, and news of its closing.

/** A hung server answers nothing and reports no error, so silence this long counts as one. */
const PATIENCE_MS = 8000;

/** The server answered, and said no. */
export class Refusal extends Error {}

export async function get(path, signal = AbortSignal.timeout(PATIENCE_MS)) {
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/**
 * Waits for the runs' last state, which the server sends as it closes, also while the tab is hidden.
 * A browser allows a server only six connections, so the tab that was seen last waits for all the others.
 */
export class Farewell {
  channel = new BroadcastChannel("farewell");
  waiting = null;

  constructor(receive) {
    this.receive = receive;
    this.channel.onmessage = ({ data }) => (data ? receive(data) : this.waiting?.abort());
  }

  async await() {
    if (this.waiting) return;
    this.waiting = new AbortController();
    this.channel.postMessage(null);
    const runs = await get("api/farewell", this.waiting.signal).catch(() => null);
    this.waiting = null;
    if (!runs) return;
    this.channel.postMessage(runs);
    this.receive(runs);
  }
}
