self.addEventListener("install", (event) => {
  event.waitUntil(caches.open("v1").then((it) => it.addAll(["/api/text/voting", "/api/text/proxies"])));
});
self.addEventListener("activate", (event) => event.waitUntil(clients.claim()));
self.addEventListener("fetch", (event) => {
  event.respondWith(caches.match(event.request).then((it) => it ?? fetch(event.request)));
});
