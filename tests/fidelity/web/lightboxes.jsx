import Lightbox from "photoswipe/lightbox";

new Lightbox({ gallery: "#album", children: "a", pswpModule: () => import("photoswipe") }).init();
