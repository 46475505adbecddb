/** Provides the row of explanation and controls at the top of a tab. */

import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

/** What a tab is for, with its controls beside it. */
export function Toolbar({ about, children }: { about: ReactNode; children?: ReactNode }) {
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed" flex="1 1 18rem">
        {about}
      </Text>
      {children}
    </Group>
  );
}
