import Navigo from "navigo";

const router = new Navigo("/");

function show(html) {
  document.querySelector("#view").innerHTML = html;
  router.updatePageLinks();
}

router
  .on("/", () => show("<p>Three days of music in a field.</p>"))
  .on("/programme", async () => show((await import("./parts/programme.jsx")).days()))
  .on("/programme/:day", async ({ data }) => show(await (await import("./parts/programme.jsx")).day(data.day)))
  .on("/camping", async () => show((await import("./parts/camping.jsx")).default))
  .resolve();
