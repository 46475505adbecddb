/** Shows labelled values in a grid. */

import { Box, SimpleGrid, Text } from "@mantine/core";
import type { ReactNode } from "react";

type Props = { facts: Record<string, ReactNode>; large?: boolean };

/** Labelled values in a grid. One that is null, false or empty is left out. */
export function Facts({ facts, large }: Props) {
  const shown = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <SimpleGrid component="dl" minColWidth={large ? 120 : 200} autoFlow="auto-fit" m={0}>
      {shown.map(([label, value]) => (
        <Box key={label} miw={0}>
          <Text component="dt" size="sm" c="dimmed">
            {label}
          </Text>
          <Box component="dd" m={0} fz={large ? "xl" : "sm"} fw={large ? 600 : 400}>
            {value}
          </Box>
        </Box>
      ))}
    </SimpleGrid>
  );
}
