/** Provides the button that runs a workflow. */

import { Button } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { type Workflow, workflowName } from "@/shared/workflows/draft";
import { ButtonLink } from "@/ui/links";

/** Starts a crawl, or leads to the one that is under way. In a list, the list stays open. */
export function RunButton({ workflow, inList }: { workflow: Workflow; inList?: boolean }) {
  const { oid, slug, mayAdd } = useOrg();
  const navigate = useNavigate();
  const crawl = (id: string) => ({ to: "/orgs/$slug/items/$id", params: { slug, id } }) as const;
  const run = api.useMutation("post", "/api/orgs/{oid}/crawlconfigs/{cid}/run", {
    meta: { successMessage: inList ? "The crawl has started." : undefined },
    onSuccess: ({ started }) => inList || navigate(crawl(started)),
  });
  const look = inList ? { size: "xs", variant: "default" } : {};
  const named = (verb: string) => (inList ? `${verb} ${workflowName(workflow)}` : undefined);
  if (workflow.isCrawlRunning && workflow.lastCrawlId) {
    return (
      <ButtonLink {...crawl(workflow.lastCrawlId)} {...look} aria-label={named("Watch")}>
        {inList ? "Watch" : "Watch the crawl"}
      </ButtonLink>
    );
  }
  if (!mayAdd || workflow.inactive) return null;
  return (
    <Button
      {...look}
      aria-label={named("Run")}
      leftSection={<IconPlayerPlay size={inList ? 14 : 16} />}
      loading={run.isPending}
      onClick={() => run.mutate({ params: { path: { oid, cid: workflow.id } } })}
    >
      {inList ? "Run" : "Run now"}
    </Button>
  );
}
