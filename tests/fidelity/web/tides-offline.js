// The advice has to open on a beach with no signal.
addEventListener("install", (event) => {
  event.waitUntil(caches.open("tides-1").then((cache) => cache.addAll(["/", "/tides-sums.js", "/parts/currents"])));
});
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  event.respondWith(caches.match(event.request).then((it) => it ?? fetch(event.request)));
});
