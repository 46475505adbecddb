/**
 * ReplayWeb.page's service worker, but a frame that opens a PDF gets our viewer for it.
 * Browsers refuse to show a PDF themselves in a sandboxed frame.
 */

const AS_PAGE = /\/w\/[^/]+\/(?::[^/]+\/)?\d*(?:mp|if|fr)_\//;

// The first listener that responds has the request, so this one comes before the import.
addEventListener("fetch", (event) => {
  const { mode, method, url } = event.request;
  if (mode === "navigate" && method === "GET" && AS_PAGE.test(url)) {
    event.respondWith(pageOrViewer(event));
  }
});
importScripts("replaywebpage.js");

async function pageOrViewer(event) {
  const response = await self.sw.handleFetch(event);
  if (!/^application\/(x-)?pdf\b/i.test(response.headers.get("Content-Type"))) return response;
  response.body?.cancel();
  const viewer = await fetch("/replay/pdf.html");
  // A new response has no address of its own, so the frame keeps that of the PDF.
  return new Response(viewer.body, viewer);
}
