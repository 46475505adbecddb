/** Shows the page on which a saved workflow is edited. */

import { useParams } from "@tanstack/react-router";
import { useOrg } from "@/session/context";
import { ForCrawlers } from "@/session/ForCrawlers";
import { draftOf, workflowName } from "@/shared/workflows/draft";
import { updateWorkflow } from "@/shared/workflows/save";
import { useSavedWorkflow } from "@/shared/workflows/seeds";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Empty, Loaded } from "@/ui/states";
import { WorkflowForm } from "./WorkflowForm";

export default function EditWorkflow() {
  const { slug } = useOrg();
  const { id = "" } = useParams({ strict: false });
  const query = useSavedWorkflow(id);
  const workflow = query.data?.workflow;
  const back = { to: "/orgs/$slug/workflows/$id", params: { slug, id } } as const;
  return (
    <Page
      title="Edit workflow"
      parent={<TextLink {...back}>{workflow ? workflowName(workflow) : "Workflow"}</TextLink>}
      about={workflow?.isCrawlRunning && "The crawl that is under way keeps its own settings."}
    >
      <ForCrawlers>
        <Loaded query={query}>
          {(source) =>
            source.workflow.inactive ? (
              <Empty title="This workflow has been deleted" />
            ) : (
              <WorkflowForm
                key={id}
                editing
                initial={draftOf(source.workflow, source.seeds)}
                source={source}
                save={(...form) => updateWorkflow(source, ...form)}
                cancel={(discard) => (
                  <ButtonLink {...back} variant="subtle" color="gray" onClick={discard}>
                    Cancel
                  </ButtonLink>
                )}
              />
            )
          }
        </Loaded>
      </ForCrawlers>
    </Page>
  );
}
