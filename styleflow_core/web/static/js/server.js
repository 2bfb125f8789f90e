// Requests to the server. Of two requests in one lane, the server drops the older.

import { startFiles } from "./start_files.js";

const TAB = crypto.randomUUID();
const models = new Map();

export class Superseded extends Error {}
export class Forgotten extends Error {}

export async function request(path, { lane, method = "GET", type, body } = {}) {
  const headers = { ...(lane && { "X-Lane": `${TAB} ${lane}` }), ...(type && { "Content-Type": type }) };
  const reply = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error(`The editor's server does not answer. Keep this tab open, and run: styleflow ui --port ${location.port}`);
  });
  if (reply.ok) return reply.headers.get("Content-Type") === "application/json" ? reply.json() : reply.blob();
  const { error = reply.statusText } = await reply.json();
  throw new ({ 409: Superseded, 410: Forgotten }[reply.status] ?? Error)(error);
}

/** The domains, and the server's limits. */
export const served = await request("/domains");

/** A domain's model, which is loaded by this. */
export async function modelOf(domain, lane) {
  if (!models.has(domain)) models.set(domain, { domain, ...(await request(`/domains/${domain}`, { lane })) });
  return models.get(domain);
}

/** About a recipe or a history. If the server has forgotten its upload, as after a restart, it gets that again. */
export async function ask(action, { domain, ...content }, lane) {
  const body = JSON.stringify(content);
  const send = () => request(`/domains/${domain}/${action}`, { lane, method: "POST", type: "application/json", body });
  return send().catch(async (error) => {
    const { key, name, quality } = content.origin;
    const start = error instanceof Forgotten && startFiles.get(key);
    if (!start) throw error;
    await upload(`${domain}/restore`, new File([start], name), { key, quality }, lane);
    return send();
  });
}

export async function upload(action, file, settings, lane) {
  if (file.size > served.most_upload_bytes) {
    throw new Error(`${file.name} is larger than ${served.most_upload_bytes >> 20} MB. Use a smaller file.`);
  }
  const query = new URLSearchParams({ name: file.name, ...settings });
  return request(`/uploads/${action}?${query}`, { lane, method: "POST", body: file });
}
