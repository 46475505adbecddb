import { precacheAndRoute } from "workbox-precaching";
import { registerRoute } from "workbox-routing";
import { StaleWhileRevalidate } from "workbox-strategies";

precacheAndRoute([{ url: "/", revision: "1" }, { url: "/articles/safety", revision: "1" }]);
registerRoute(({ url }) => url.pathname.startsWith("/api/"), new StaleWhileRevalidate());
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", () => self.clients.claim());
