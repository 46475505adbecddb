/** Shows one published collection to visitors. */

import { Button, Text } from "@mantine/core";
import { IconBooks, IconDownload } from "@tabler/icons-react";
import { useParams } from "@tanstack/react-router";
import { api, type Schemas } from "@/api/client";
import { bytes } from "@/lib/format";
import { About } from "@/shared/collections/About";
import { homePageOf } from "@/shared/collections/collection";
import { Replay } from "@/shared/replay/Replay";
import { TextLink } from "@/ui/links";
import { Page, PageTabs } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { PublicFrame } from "./PublicFrame";

export default function PublicCollection() {
  const { slug = "", collection = "" } = useParams({ strict: false });
  const query = api.useQuery("get", "/api/public/orgs/{org_slug}/collections/{coll_slug}", {
    params: { path: { org_slug: slug, coll_slug: collection } },
  });
  return (
    <PublicFrame query={query} missing="There is no collection at this address">
      {(it) => <Published key={it.id} slug={slug} collection={it} />}
    </PublicFrame>
  );
}

type Props = { slug: string; collection: Schemas["PublicCollection"] };

function Published({ slug, collection }: Props) {
  const { oid, id, orgName, resources = [] } = collection;
  const totalSize = resources.reduce((sum, it) => sum + it.size, 0);
  const replay = collection.crawlCount ? (
    <Replay archive={{ oid, kind: "public-collection", id }} home={homePageOf(collection)} />
  ) : (
    <Empty title="This collection has no pages yet" icon={IconBooks} />
  );
  return (
    <Page
      title={collection.name}
      about={collection.caption}
      parent={
        collection.orgPublicProfile ? (
          <TextLink to="/explore/$slug" params={{ slug }}>
            {orgName}
          </TextLink>
        ) : (
          <Text inherit c="dimmed">
            {orgName}
          </Text>
        )
      }
      actions={
        collection.allowPublicDownload &&
        totalSize > 0 && (
          <Button
            component="a"
            href={`/api/public/orgs/${slug}/collections/${collection.slug}/download`}
            download
            variant="default"
            leftSection={<IconDownload size={16} />}
          >
            Download ({bytes(totalSize)})
          </Button>
        )
      }
    >
      <PageTabs
        tabs={[
          { id: "replay", label: "Browse", content: replay },
          { id: "about", label: "About", content: <About collection={collection} /> },
        ]}
      />
    </Page>
  );
}
