// Requests to the server. Of two requests in one lane, the server drops the older.

const TAB = crypto.randomUUID();

export class Superseded extends Error {}

export async function request(path, { lane, method = "GET", type, body } = {}) {
  const headers = { ...(lane && { "X-Lane": `${TAB} ${lane}` }), ...(type && { "Content-Type": type }) };
  const reply = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The editor's server does not answer. Start it again with: styleflow ui");
  });
  if (reply.ok) return reply.headers.get("Content-Type") === "application/json" ? reply.json() : reply.blob();
  const { error = reply.statusText } = await reply.json();
  throw reply.status === 409 ? new Superseded(error) : new Error(error);
}

/** One domain's model: its description, and what can be asked of it. */
export async function connect(domain) {
  const model = await request(`/domains/${domain}`);
  return {
    ...model,
    domain,
    ask(action, content, lane) {
      const body = JSON.stringify(content);
      return request(`/domains/${domain}/${action}`, { lane, method: "POST", type: "application/json", body });
    },
    async upload(action, file, settings, lane) {
      if (file.size > model.most_upload_bytes) {
        throw new Error(`${file.name} is larger than ${model.most_upload_bytes >> 20} MB. Use a smaller file.`);
      }
      const query = new URLSearchParams({ name: file.name, ...settings });
      return request(`/uploads/${domain}/${action}?${query}`, { lane, method: "POST", body: file });
    },
  };
}
