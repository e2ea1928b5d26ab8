// Requests to the server, and news of its closing.

/** A hung server answers nothing and reports no error, so silence this long counts as one. */
const PATIENCE_MS = 8000;
/** A first answer waits for the server to read the files of every run. */
export const firstPatience = () => AbortSignal.timeout(120_000);

/** The server answered, and said no. */
export class Refusal extends Error {}

export async function get(path, signal = AbortSignal.timeout(PATIENCE_MS)) {
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal });
  if (!response.ok) throw Object.assign(new Refusal(await response.text()), { status: response.status });
  return response.json();
}

/**
 * Waits for the runs' last state, which the server sends as it closes, also while the tab is hidden.
 * A browser allows a server only six connections, so the tab that was seen last waits for all the others.
 */
export class FinalSnapshot {
  channel = new BroadcastChannel("final");
  waiting = null;
  /** When this tab last began to wait, and whether another is waiting now. */
  since = 0;
  isTaken = false;

  constructor(receive) {
    this.receive = receive;
    this.channel.onmessage = ({ data: { runs, since } }) => {
      if (runs) return receive(runs);
      this.isTaken = since > this.since;
      if (this.isTaken) this.waiting?.abort();
    };
    addEventListener("pagehide", () => this.waiting && this.channel.postMessage({}));
  }

  async await() {
    if (this.waiting || (document.hidden && this.isTaken)) return;
    [this.waiting, this.since, this.isTaken] = [new AbortController(), Date.now() + Math.random(), false];
    this.channel.postMessage({ since: this.since });
    const runs = await get("api/final", this.waiting.signal).catch(() => null);
    this.waiting = null;
    if (runs || !this.isTaken) this.channel.postMessage({ runs });
    if (runs) this.receive(runs);
  }
}
