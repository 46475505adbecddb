/** Sets the colours, fonts and component defaults of the UI. */

import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "pine",
  primaryShade: { light: 8, dark: 7 },
  colors: {
    // biome-ignore format: a ramp reads best as one line
    pine: ["#edf8f6", "#d8efeb", "#b0dfd7", "#84cdc1", "#5fbcae", "#3fa899", "#2a9183", "#1e7b70", "#17685f", "#10504a"],
  },
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  defaultRadius: "md",
  respectReducedMotion: true,
  cursorType: "pointer",
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.6rem" }, h2: { fontSize: "1.1rem" }, h3: { fontSize: "1rem" } },
  },
  components: {
    Badge: { defaultProps: { variant: "light", tt: "none", radius: "sm", fw: 600 } },
    Card: { defaultProps: { withBorder: true, padding: "lg" } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { "aria-label": "Close" } } },
    ModalTitle: { defaultProps: { fw: 600 } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Dismiss" } } },
    Table: { defaultProps: { verticalSpacing: "sm" } },
  },
});

// Several of Mantine's own shades fall short of WCAG's contrast for small text.
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-red-filled-hover": "#b02525",
  },
  light: {
    "--page-background": "#f6f7f6",
    "--mantine-color-gray-light": "#e9ecef",
    "--mantine-color-dimmed": "#5c646b",
    "--mantine-color-placeholder": "#6c747b",
    "--mantine-color-error": "#c02626",
    "--mantine-color-red-text": "#c02626",
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-red-light-color": "#a61e1e",
    "--mantine-color-yellow-light-color": "#7a4a00",
    "--mantine-color-orange-light-color": "#933408",
    "--mantine-color-green-light-color": "#1d6330",
    "--mantine-color-blue-light-color": "#15558f",
  },
  dark: {
    "--page-background": "#1b1c1c",
    "--mantine-color-dimmed": "#a9adb0",
    "--mantine-color-placeholder": "#9a9ea1",
    "--mantine-color-error": "#ff8f8f",
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-anchor": "#84cdc1",
  },
});
