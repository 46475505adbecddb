/** Shows one collection, with tabs to replay, fill, edit and share it. */

import { Button, Group } from "@mantine/core";
import { IconBooks, IconDownload } from "@tabler/icons-react";
import { useParams } from "@tanstack/react-router";
import { api } from "@/api/client";
import { download } from "@/api/token";
import { bytes, plural } from "@/lib/format";
import { useOrg } from "@/session/context";
import { About } from "@/shared/collections/About";
import { AccessBadge, type Collection, homePageOf } from "@/shared/collections/collection";
import { FeedButtons } from "@/shared/pages/FeedButtons";
import { Replay } from "@/shared/replay/Replay";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page, PageTabs } from "@/ui/Page";
import { Empty, Loaded } from "@/ui/states";
import { CollectionItems } from "./CollectionItems";
import { EditCollection } from "./EditCollection";
import { PublicLink, Sharing } from "./Sharing";

export default function CollectionPage() {
  const { oid, slug } = useOrg();
  const { id = "" } = useParams({ strict: false });
  const query = api.useQuery("get", "/api/orgs/{oid}/collections/{coll_id}", {
    params: { path: { oid, coll_id: id } },
  });
  const found = query.data;
  return (
    <Page
      title={found?.name ?? "Collection"}
      parent={
        <TextLink to="/orgs/$slug/collections" params={{ slug }}>
          Collections
        </TextLink>
      }
      about={
        found && (
          <Group gap="xs">
            <AccessBadge access={found.access} />
            {plural(found.crawlCount, "item")} · {plural(found.pageCount, "page")} ·{" "}
            {bytes(found.totalSize)}
          </Group>
        )
      }
      actions={
        !!found?.totalSize && (
          <Group gap="xs">
            <FeedButtons
              path={`/api/orgs/${oid}/collections/${found.id}/markdown.jsonl`}
              label="Text as JSON Lines"
            />
            <Button
              variant="default"
              leftSection={<IconDownload size={16} />}
              onClick={() => download(`/api/orgs/${oid}/collections/${found.id}/download`)}
            >
              Download
            </Button>
          </Group>
        )
      }
    >
      <Loaded query={query}>{(it) => <CollectionTabs key={it.id} collection={it} />}</Loaded>
    </Page>
  );
}

function CollectionTabs({ collection }: { collection: Collection }) {
  const { isCrawler } = useOrg();
  const about = (
    <About collection={collection}>
      {collection.isPublic && <PublicLink collection={collection} />}
    </About>
  );
  return (
    <PageTabs
      tabs={[
        { id: "replay", label: "Replay", content: <ReplayTab collection={collection} /> },
        { id: "items", label: "Items", content: <CollectionItems collection={collection} /> },
        { id: "about", label: "About", content: about },
        isCrawler && {
          id: "edit",
          label: "Edit",
          content: <EditCollection collection={collection} />,
        },
        isCrawler && { id: "share", label: "Share", content: <Sharing collection={collection} /> },
      ]}
    />
  );
}

function ReplayTab({ collection }: { collection: Collection }) {
  const { oid, isCrawler } = useOrg();
  if (collection.crawlCount) {
    const archive = { oid, kind: "collection", id: collection.id } as const;
    return <Replay archive={archive} home={homePageOf(collection)} />;
  }
  const add = (
    <ButtonLink to="." search={{ tab: "items", add: "1" }}>
      Add items
    </ButtonLink>
  );
  return (
    <Empty title="Nothing to replay yet" icon={IconBooks} action={isCrawler && add}>
      Its pages come from the crawls and uploads that are added to it.
    </Empty>
  );
}
