// Runs in every frame of a tab that replays.
if (self === top) {
  self.__player = {
    async open(name) {
      const workers = navigator.serviceWorker;
      const controlled = new Promise((done) => (workers.oncontrollerchange = done));
      await workers.register("/sw.js?serveIndex=1");
      await controlled;
      const added = new Promise((done) => {
        workers.onmessage = ({ data }) => data.msg_type === "collAdded" && done(true);
      });
      const file = { sourceUrl: `${location.origin}/${name}` };
      workers.controller.postMessage({ msg_type: "addColl", name: "qa", skipExisting: true, extraConfig: {}, file });
      return added;
    },

    // Its status, its type, and its content in Base64.
    async read(address) {
      const reply = await fetch(address);
      const reader = new FileReader();
      reader.readAsDataURL(await reply.blob());
      await new Promise((done) => (reader.onload = done));
      const content = reader.result.slice(reader.result.lastIndexOf(",") + 1);
      return [reply.status, reply.headers.get("Content-Type") ?? "", content];
    },
  };
} else if (parent === top) {
  // As at capture, a page that would send its reader elsewhere is held where it is.
  navigation.addEventListener("navigate", (it) => it.destination.sameDocument || it.preventDefault());
}
