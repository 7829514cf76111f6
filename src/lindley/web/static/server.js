// Requests to the server, and telling the user when they are slow or fail.

import { byId } from "./dom.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

class Disconnected extends Error {}

export const get = async (path, query = {}) => (await fetched(addressOf(path, query))).json();

export async function send(method, path, body = {}) {
  const reply = await fetched(path, { method, body: JSON.stringify(body) });
  return reply.json();
}

export async function download(file) {
  const reply = await fetched(addressOf("download", { file }));
  const link = Object.assign(document.createElement("a"), { download: file });
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
}

// An event handler that clears the last problem, and shows its own.
export const reporting = (action) => async (event) => {
  event?.preventDefault();
  showProblem("");
  try {
    await action(event);
  } catch (error) {
    report(error);
  }
};

export function report(error) {
  if (error instanceof Refusal) showProblem(error.message);
  else if (!(error instanceof Disconnected)) throw error;
}

export function showProblem(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

const slowWork = [];

// Shows `title` until `work` is done, on whichever screen the user goes to meanwhile.
export async function working(title, work) {
  const show = () => {
    byId("working").hidden = !slowWork.length;
    byId("working").lastElementChild.textContent = slowWork.join(" ");
  };
  slowWork.push(title);
  show();
  try {
    return await work;
  } finally {
    slowWork.splice(slowWork.indexOf(title), 1);
    show();
  }
}

const addressOf = (path, query) => `${path}?${new URLSearchParams(query)}`;

async function fetched(address, options) {
  const reply = await fetch(address, options).catch(() => null);
  // A server that was started again has another token.
  const isLost = reply === null || reply.status === 403;
  byId("offline").hidden = !isLost;
  if (isLost) throw new Disconnected();
  if (reply.ok) return reply;
  const isExplained = reply.headers.get("content-type") === "application/json";
  const message = isExplained ? (await reply.json()).error : "The server failed. Its terminal says why.";
  throw new Refusal(message, reply.status);
}
