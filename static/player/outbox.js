/** Trials and events wait here, across reloads, until the server says that it has them. */

/** @import { Api } from "./api.js" */
/** @import { Detail, TrialRecord } from "./protocol.js" */
/** @import { RunStorage } from "./storage.js" */

import { isUnknownRun, Refusal } from "./api.js";
import { randomHex } from "./storage.js";
import { backOff, Deferred } from "./waiting.js";

const TRIAL = "outbox:trial:";
const EVENT = "outbox:event:";
const BATCH_SIZE = 50;
const MAX_DETAIL_CHARACTERS = 5000;

export class Outbox {
  /**
   * Why the server refused an entry. It stays in storage, and is offered again after a reload.
   * @type {Map<string, string>}
   */
  #refused = new Map();
  /** @type {Promise<void> | null} */
  #sending = null;
  /** @type {Deferred<void>} */
  #news = new Deferred();
  #api;
  #storage;
  #signal;
  #onErased;

  /**
   * @param {Api} api
   * @param {RunStorage} storage
   * @param {AbortSignal} signal
   * @param {() => void} onErased Called when the server no longer has the run.
   */
  constructor(api, storage, signal, onErased) {
    this.#api = api;
    this.#storage = storage;
    this.#signal = signal;
    this.#onErased = onErased;
    addEventListener("online", () => this.flush(), { signal });
  }

  /** The server's reasons for the trials that it would not take. */
  get refusals() {
    return [...this.#refused].filter(([key]) => key.startsWith(TRIAL)).map(([, why]) => why);
  }

  /** @param {TrialRecord} record */
  add(record) {
    this.#storage.set(TRIAL + record.trial, record);
    this.flush();
  }

  /**
   * @param {string} kind
   * @param {Detail} [detail]
   * @param {number | null} [trial]
   */
  log(kind, detail = {}, trial = null) {
    const id = randomHex(12);
    this.#storage.set(EVENT + id, { id, kind, at_ms: Date.now(), trial, detail });
    this.flush();
  }

  /** Sends now, and resolves once every entry is stored or refused. It never rejects. */
  flush() {
    this.#news.resolve();
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  async #sendAll() {
    await null; // what is added in the same moment shares a request
    let failures = 0;
    for (let keys; (keys = this.#waiting()).length && !this.#signal.aborted;) {
      this.#news = new Deferred();
      try {
        await this.#send(keys.slice(0, BATCH_SIZE));
        failures = 0;
      } catch (error) {
        if (isUnknownRun(error)) this.#onErased();
        await Promise.race([backOff(failures++), this.#news.promise]);
      }
    }
    this.#sending = null;
  }

  #waiting() {
    const keys = [...this.#storage.keys(TRIAL), ...this.#storage.keys(EVENT)];
    return keys.filter((key) => !this.#refused.has(key));
  }

  /** @param {string[]} keys */
  async #send(keys) {
    /** @param {string} prefix */
    const entries = (prefix) =>
      keys.filter((key) => key.startsWith(prefix)).map((key) => this.#storage.get(key));
    try {
      const batch = { trials: entries(TRIAL), events: entries(EVENT) };
      const stored = await this.#api.request("trials", batch);
      for (const trial of stored.trials) this.#storage.delete(TRIAL + trial);
      for (const id of stored.events) this.#storage.delete(EVENT + id);
      if (keys.some((key) => this.#storage.get(key))) throw new Error("Not acknowledged");
    } catch (error) {
      if (!(error instanceof Refusal) || isUnknownRun(error)) throw error;
      // A refused batch stores nothing, so find the entry at fault and let the others through.
      if (keys.length === 1) this.#setAside(keys[0], error);
      else for (const key of keys) await this.#send([key]);
    }
  }

  /**
   * @param {string} key
   * @param {Refusal} refusal
   */
  #setAside(key, refusal) {
    this.#refused.set(key, String(refusal));
    if (!key.startsWith(TRIAL)) return;
    // As an event, the record still reaches the experimenter.
    const record = this.#storage.get(key);
    const detail = {
      reason: refusal.message.slice(0, MAX_DETAIL_CHARACTERS),
      record: JSON.stringify(record).slice(0, MAX_DETAIL_CHARACTERS),
    };
    this.log("record_refused", detail, record.trial);
  }
}
