import katex from "rehype-katex";
import math from "remark-math";

export default {
  title: "Almanac",
  url: "http://localhost",
  baseUrl: "/",
  trailingSlash: true,
  presets: [
    [
      "classic",
      {
        docs: { routeBasePath: "/", remarkPlugins: [math], rehypePlugins: [katex] },
        blog: false,
        theme: { customCss: "./node_modules/katex/dist/katex.min.css" },
      },
    ],
  ],
  themeConfig: {
    announcementBar: { content: "Subscribe for monthly bulletins" },
    navbar: { title: "Almanac", items: [{ to: "/short/", label: "Visiting" }] },
    footer: { copyright: "Lighthouse Keepers", links: [{ to: "/", label: "Imprint" }] },
  },
};
