/** Keeps a view from members whose role is below crawler. */

import { IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Empty } from "@/ui/states";
import { useOrg } from "./context";

/** Guards a view that a viewer has no link to, but may be sent the address of. */
export function ForCrawlers({ children }: { children: ReactNode }) {
  if (useOrg().isCrawler) return children;
  return (
    <Empty title="Your role does not allow this" icon={IconLock}>
      An admin of the organisation can make you a crawler.
    </Empty>
  );
}
