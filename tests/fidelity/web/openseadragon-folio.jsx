import OpenSeadragon from "openseadragon";

const prefixUrl = "/npm/openseadragon/build/openseadragon/images/";
OpenSeadragon({ id: "viewer", prefixUrl, tileSources: "/iiif/folio/info.json" });
