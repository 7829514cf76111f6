// Requests to the server. Each wait shows, and a request that gets no reply is repeated.

import { newId, state, update } from "./state.js";

const SLOW_MILLISECONDS = 1000;
const RETRY_MILLISECONDS = 1000;
const WAITING = "Waiting for the server…";
const RETRYING = "The server did not answer. Trying again…";
// The server is called lost after so many failures in a row, but it is still tried.
const FAILURES_UNTIL_LOST = 3;

// The server understood the request, and says why it was not done.
export class Refusal extends Error {
  constructor({ error, question }, status) {
    super(error);
    Object.assign(this, { question, status });
  }
}

export const get = async (path, query = {}, title = "") =>
  (await fetched(addressOf(path, query), {}, title)).json();

// An action. Its id stays the same in every try, so the server does it once.
export async function send(method, path, content = {}, title = "") {
  const body = JSON.stringify({ ...content, tab: state.tab, id: newId() });
  try {
    const reply = await (await fetched(path, { method, body }, title)).json();
    update({ undo: reply.undo });
    return reply;
  } catch (error) {
    if (path === "undo") await refreshUndo();
    throw error;
  }
}

export const refreshUndo = async () => update(await get("undo", { tab: state.tab }));

export async function download(file, query = {}) {
  const reply = await fetched(addressOf("download", { file, ...query }), {}, `Preparing ${file}…`);
  const link = Object.assign(document.createElement("a"), { download: file });
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
}

const addressOf = (path, query) => `${path}?${new URLSearchParams(query)}`;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Work with a `title` is known to be slow, and shows at once.
async function fetched(address, options, title) {
  const wait = { title: title || WAITING };
  const show = () => update({ waits: [...new Set([...state.waits, wait])] });
  const timer = setTimeout(show, title ? 0 : SLOW_MILLISECONDS);
  try {
    for (let failures = 1; ; failures++) {
      const reply = await fetch(address, options).catch(() => null);
      const isExplained = reply?.headers.get("content-type") === "application/json";
      if (reply?.ok || isExplained) {
        if (state.isLost) update({ isLost: false });
        if (reply.ok) return reply;
        throw new Refusal(await reply.json(), reply.status);
      }
      // A server that was started again has another token, and answers 403.
      const isAnswered = reply !== null && reply.status !== 403;
      if (failures >= FAILURES_UNTIL_LOST) {
        if (isAnswered)
          throw new Refusal({ error: "The server failed. Its terminal says why." }, reply.status);
        update({ isLost: true });
      }
      wait.title = RETRYING;
      show();
      await pause(RETRY_MILLISECONDS);
    }
  } finally {
    clearTimeout(timer);
    update({ waits: state.waits.filter((each) => each !== wait) });
  }
}
