/** Shows in a dialog how one page's text changed between two crawls. */

import { Modal } from "@mantine/core";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { TextDiff } from "@/shared/pages/TextDiff";
import { Loaded } from "@/ui/states";

type Props = {
  crawlId: string;
  url: string;
  /** The crawl to compare with. Without it, that is the workflow's previous one. */
  since?: string | null;
  onClose: () => void;
};

export function PageDiff({ crawlId, url, since, onClose }: Props) {
  const query = api.useQuery("get", "/api/orgs/{oid}/crawls/{crawl_id}/changes/diff", {
    params: { path: { oid: useOrg().oid, crawl_id: crawlId }, query: { url, since } },
  });
  return (
    <Modal opened onClose={onClose} size="xl" title={url} className="anywhere">
      <Loaded query={query}>
        {({ diff }) => (
          <TextDiff
            diff={diff}
            ifSame="No difference was found in the text. Files are compared by their bytes, so one can change without it."
          />
        )}
      </Loaded>
    </Modal>
  );
}
