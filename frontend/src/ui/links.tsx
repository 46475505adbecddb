/** Provides links to the router's routes that look like text or like buttons. */

import { Anchor, type AnchorProps, Button, type ButtonProps } from "@mantine/core";
import { createLink } from "@tanstack/react-router";
import type { ComponentProps } from "react";

type Native = Omit<ComponentProps<"a">, "color" | "style">;

export const TextLink = createLink((props: AnchorProps & Native) => <Anchor inherit {...props} />);

export const ButtonLink = createLink((props: ButtonProps & Native) => (
  <Button component="a" {...props} />
));
