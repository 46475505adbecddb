/** Shows the superuser's page, with tabs for organisations, crawls and mail. */

import { IconLock } from "@tabler/icons-react";
import { useUser } from "@/session/context";
import { Page, PageTabs } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { Orgs } from "./Orgs";
import { RunningCrawls } from "./RunningCrawls";
import { UnsentMail } from "./UnsentMail";

export default function Admin() {
  return (
    <Page title="Superuser" about="Every organisation on this server.">
      {useUser().is_superuser ? (
        <PageTabs
          tabs={[
            { id: "orgs", label: "Organisations", content: <Orgs /> },
            { id: "crawls", label: "Running crawls", content: <RunningCrawls /> },
            { id: "mail", label: "Unsent mail", content: <UnsentMail /> },
          ]}
        />
      ) : (
        <Empty title="This page is for the person who runs the server" icon={IconLock} />
      )}
    </Page>
  );
}
