// A long job, with its progress and a way out.

import { byId } from "./dom.js";
import { dismiss, tell } from "./notices.js";
import { request, Superseded } from "./server.js";

const POLL_MS = 250;
const [dialog, bar] = [byId("waiting"), byId("progress")];

/** `start` is given the lane to make its request in. */
export async function waitFor(title, start) {
  const lane = crypto.randomUUID();
  dismiss();
  byId("waiting-title").textContent = title;
  bar.removeAttribute("value");
  dialog.showModal();
  const polling = setInterval(async () => {
    const share = await request("/job", { lane }).catch(() => 0); // the job's own request tells of a failure
    if (share) bar.value = share;
  }, POLL_MS);
  const cancelled = new Promise((_, reject) => {
    dialog.onclose = () => {
      if (dialog.open) return; // the late event of an earlier job
      reject(new Superseded());
      tell(`${title} was cancelled.`);
      request("/job", { lane, method: "DELETE" });
    };
  });
  try {
    return await Promise.race([start(lane), cancelled]);
  } finally {
    clearInterval(polling);
    dialog.onclose = null;
    dialog.close();
  }
}
