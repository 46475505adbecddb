/** Shows an archived PDF with PDF.js. The service worker serves this page at the PDF's address. */
import { GlobalWorkerOptions, getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";
import workerUrl from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import { EventBus, PDFLinkService, PDFViewer } from "pdfjs-dist/legacy/web/pdf_viewer.mjs";

const ASSETS = "/replay/assets/";
const byId = (id: string) => document.getElementById(id) as HTMLDivElement;
const [, prefix, url = ""] = location.href.match(/^(.+?\/\d*)(?:mp|if|fr)_\/([^#]+)/) ?? [];
/** Gives an archived URL whose modifier asks for a page, the bytes as they are, or a download. */
const inArchive = (modifier: "mp" | "id" | "dl", address = url) =>
  `${prefix}${modifier}_/${address}`;

/** The document's links lead into the archive, as those of a page do. */
class ArchivedLinks extends PDFLinkService {
  override addLinkAttributes(link: HTMLAnchorElement, address: string) {
    Object.assign(link, { href: inArchive("mp", address), title: address });
  }
}

const eventBus = new EventBus();
const linkService = new ArchivedLinks({ eventBus });
const viewer = new PDFViewer({ container: byId("pages"), eventBus, linkService });
linkService.setViewer(viewer);

function showPageNumber() {
  byId("status").textContent = `Page ${viewer.currentPageNumber} of ${viewer.pagesCount}`;
}

eventBus.on("pagechanging", showPageNumber);
eventBus.on("pagesinit", () => {
  viewer.currentScaleValue = "auto";
  if (location.hash) linkService.setHash(location.hash.slice(1));
  showPageNumber();
});
byId("smaller").onclick = () => viewer.decreaseScale();
byId("larger").onclick = () => viewer.increaseScale();
byId("save").onclick = () => location.assign(inArchive("dl"));
document.title = url;

GlobalWorkerOptions.workerSrc = workerUrl;
getDocument({
  url: inArchive("id"),
  disableRange: true, // Each range would be read from the start of the record.
  isEvalSupported: false,
  cMapUrl: ASSETS,
  iccUrl: ASSETS,
  standardFontDataUrl: ASSETS,
  wasmUrl: ASSETS,
}).promise.then(
  (pdf) => {
    viewer.setDocument(pdf);
    linkService.setDocument(pdf);
  },
  (error: Error) => {
    byId("status").textContent =
      `This PDF cannot be shown, but you can download it. ${error.message}`;
  },
);
