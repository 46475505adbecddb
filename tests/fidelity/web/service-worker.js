// The server has only the pack. Each phrase's URL exists here alone.
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const name = new URL(event.request.url).pathname.match(/^\/phrases\/(\w+)/)?.[1];
  if (name) event.respondWith(fetch("/pack.json").then((it) => it.json()).then((it) => new Response(it[name])));
});
