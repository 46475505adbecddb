/** Defines the options of the scrape form, with their labels and defaults. */

export const FORMATS = {
  markdown: "Markdown",
  html: "Cleaned HTML",
  rawHtml: "Raw HTML",
  links: "Links",
  images: "Images",
  screenshot: "Screenshot",
} as const;

export const RENDERERS = { auto: "If needed", http: "Never", browser: "Always" } as const;

export type ScrapeOptions = {
  url: string;
  formats: (keyof typeof FORMATS)[];
  onlyMainContent: boolean;
  renderer: keyof typeof RENDERERS;
  archive: boolean;
};

export const DEFAULT_OPTIONS: ScrapeOptions = {
  url: "",
  formats: ["markdown", "links"],
  onlyMainContent: true,
  renderer: "auto",
  archive: false,
};
