/** Hands an archive to ReplayWeb.page's service worker, which then answers for its pages. */

export const SCOPE = "/replay/archive/";

/** Loads an archive into the service worker, and gives the path under which its pages are. */
export async function openArchive(worker: ServiceWorker, source: string) {
  const name = crypto.randomUUID();
  // Held for as long as this page lives, so that other tabs know the archive to be in use.
  await new Promise((held) => navigator.locks.request(name, () => new Promise(() => held(name))));
  await forgetClosedArchives(worker);
  const file = { sourceUrl: source };
  await ask(worker, { msg_type: "addColl", name, extraConfig: {}, file }, "collAdded");
  return `${SCOPE}w/${name}/`;
}

/** Waits for the service worker. It fails where the browser allows this page none. */
export async function activeWorker() {
  const registration = await navigator.serviceWorker.register(`${SCOPE}sw.js`);
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker?.state !== "activated") {
    if (!worker || worker.state === "redundant") throw new Error("The player did not start.");
    await new Promise((done) => worker.addEventListener("statechange", done, { once: true }));
  }
  return worker;
}

/** Drops archives that no tab has open, whose indexes and links would otherwise stay for good. */
async function forgetClosedArchives(worker: ServiceWorker) {
  const { colls = [] } = await ask(worker, { msg_type: "listAll" }, "listAll");
  // Firefox does not let another site's frame list the locks, so each is tried.
  for (const { name } of colls) {
    await navigator.locks.request(name, { ifAvailable: true }, (isFree) => {
      if (isFree) worker.postMessage({ msg_type: "removeColl", name });
    });
  }
}

function ask(worker: ServiceWorker, message: object, answer: string) {
  return new Promise<{ colls?: { name: string }[] }>((resolve, reject) => {
    navigator.serviceWorker.onmessage = ({ data }) => {
      if (data.msg_type === answer) resolve(data);
      else if (data.error) reject(new Error(data.error));
    };
    worker.postMessage(message);
  });
}
