/**
 * Replays one archive on a replay origin, and tells the web UI which page is open.
 * It knows no login: `?source=` is a signed link to the archive.
 */
import { activeWorker, openArchive } from "./archive";
import type { FromPlayer, PageCapture, ToPlayer } from "./messages";

const status = document.getElementById("status") as HTMLElement;
const REPLAYED = /\/w\/[^/]+\/(?::[^/]+\/)?(\d*)(?:[a-z]{2}_)?\/(.+)$/s;
let frame: HTMLIFrameElement | undefined;

// The parent has given the signed link, so it may know what that leads to.
const postToParent = (message: FromPlayer) => parent.postMessage(message, "*");

function showStatus(text: string | null) {
  status.textContent = text;
  status.hidden = !text;
  if (frame) frame.hidden = !!text;
}

/** Opens a page in a new frame, so that a page that was still loading says nothing more. */
function open(archive: string, { url, ts }: PageCapture, request: number) {
  frame?.remove();
  frame = Object.assign(document.createElement("iframe"), {
    name: "___wb_replay_top_frame", // By this name, archived pages take it for the top window.
    title: "Archived page",
    src: `${archive}${ts.replace(/\D/g, "")}mp_/${url}`,
    onload: () => onLoad(request),
  });
  document.body.append(frame);
  showStatus(null);
}

function onLoad(request: number) {
  if (!frame?.contentDocument) {
    return showStatus("This cannot be shown here. Try it in a new tab.");
  }
  const inside = frame.contentWindow as Window & {
    errorReason?: string;
    wbinfo?: { timestamp?: string };
  };
  const [, ts = "", url] = inside.location.href.match(REPLAYED) ?? [];
  if (!url) return;
  // The service worker's own error page sets these.
  const isArchived = !(inside.errorReason && "requestURL" in inside);
  showStatus(isArchived ? null : `This page is not archived.\n${url}`);
  document.title = (isArchived && inside.document.title) || url;
  const captured = inside.wbinfo?.timestamp || ts;
  postToParent({ type: "shown", request, url, ts, isArchived, captured });
}

/**
 * Explains why the player cannot run. A browser that blocks third-party storage refuses only a
 * frame in another site's page.
 */
function explainRefusal() {
  if (parent === window) {
    return showStatus("Replay needs HTTPS, and a browser that lets this site store data.");
  }
  showStatus("Your browser does not let this archive open inside another site's page.");
  const link = document.getElementById("new-tab") as HTMLAnchorElement;
  Object.assign(link, { href: location.href, hidden: false });
  postToParent({ type: "blocked" });
}

async function start() {
  const source = new URL(new URLSearchParams(location.search).get("source") ?? "", location.href);
  if (source.origin !== location.origin || !source.pathname.startsWith("/data/")) {
    return showStatus("This link names no archive.");
  }
  const worker = await activeWorker().catch(console.warn);
  if (!worker) return explainRefusal();
  const archive = await openArchive(worker, source.href);
  addEventListener("message", ({ source, data }: MessageEvent<ToPlayer>) => {
    if (source === parent && data?.type === "open") open(archive, data, data.request);
  });
  const { url, ts = "" } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (url) open(archive, { url, ts }, 0);
  postToParent({ type: "ready" });
}

start().catch((error) => {
  console.error(error);
  showStatus("The archive could not be opened. Reload the page to try again.");
});
