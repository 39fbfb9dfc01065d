// Questions to the command that serves the page.

/** @typedef {import("./types.js").Answers} Answers */
/** @typedef {Record<string, string | number | boolean | undefined>} Question */

/** A question that is older than this gives way to a newer one. */
const PATIENCE_MS = 150;

let unanswered = 0;

/** @param {number} change */
function countQuestions(change) {
  unanswered += change;
  document.body.setAttribute("aria-busy", String(unanswered > 0));
}

/** @param {Question} question */
function encode(question) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(question)) {
    if (value === undefined || value === false) continue;
    query.set(key, typeof value === "string" ? value : String(Math.max(0, Math.round(+value))));
  }
  return query.toString();
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Question} question
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answers[Name]>}
 */
export async function ask(name, question, signal) {
  countQuestions(1);
  try {
    const response = await fetch(`api/${name}?${encode(question)}`, { signal }).catch(() => {
      throw new Error("tracekit view is no longer running.");
    });
    if (response.ok) return await response.json();
    const isJson = response.headers.get("Content-Type") === "application/json";
    throw new Error(isJson ? (await response.json()).error : await response.text());
  } finally {
    countQuestions(-1);
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The latest answer to a question that keeps changing. One is asked at a time, so a fast zoom never
 * builds a queue, and a slow one that is no longer wanted is cancelled.
 * @template {keyof Answers} Name
 */
export class Feed {
  /** @type {Answers[Name] | null} */
  answer = null;
  error = "";
  /** @type {Question | null} */
  #next = null;
  /** @type {{ abort: AbortController, since: number } | null} */
  #running = null;
  #wanted = "";
  #giveWay = 0;

  /**
   * @param {Name} name
   * @param {() => void} onChange
   */
  constructor(name, onChange) {
    this.name = name;
    this.onChange = onChange;
  }

  get busy() {
    return this.#running !== null;
  }

  /**
   * @param {Question} question
   * @param {boolean} patient Let the question in progress finish, however slow it is.
   */
  ask(question, patient = false) {
    const key = encode(question);
    if (key === this.#wanted) return;
    this.#wanted = key;
    this.#next = question;
    const running = this.#running;
    if (!running) {
      this.#run();
    } else if (!patient && !this.#giveWay) {
      const left = running.since + PATIENCE_MS - performance.now();
      this.#giveWay = window.setTimeout(() => running.abort.abort(), left);
    }
  }

  /** Stops waiting. The last answer stays. */
  cancel() {
    if (!this.#running) return;
    this.#wanted = "";
    this.#next = null;
    this.#running.abort.abort();
  }

  /** Stops waiting, and forgets the answer. */
  clear() {
    this.cancel();
    this.#wanted = this.error = "";
    this.answer = null;
  }

  async #run() {
    while (this.#next) {
      const question = this.#next;
      const abort = new AbortController();
      this.#next = null;
      this.#running = { abort, since: performance.now() };
      const outcome = await ask(this.name, question, abort.signal).then(
        (answer) => ({ answer, error: "" }),
        (error) => ({ answer: null, error: messageOf(error) }),
      );
      clearTimeout(this.#giveWay);
      this.#giveWay = 0;
      if (!this.#next) this.#running = null;
      if (abort.signal.aborted) continue;
      this.answer = outcome.answer;
      this.error = outcome.error;
      const isLast = !this.#running;
      this.onChange();
      if (isLast) return;
    }
  }
}
