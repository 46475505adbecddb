/** Lists an organisation's public collections for visitors. */

import { Anchor, Card, SimpleGrid, Text, Title } from "@mantine/core";
import { IconBooks } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { Cover } from "@/shared/collections/Cover";
import type { Collection } from "@/shared/collections/collection";
import { capturePeriod } from "@/shared/collections/collection";
import { Pager } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { PublicFrame } from "./PublicFrame";

export default function Gallery() {
  const { slug = "" } = useParams({ strict: false });
  const paging = usePaging(24);
  const query = api.useQuery(
    "get",
    "/api/public/orgs/{org_slug}/collections",
    { params: { path: { org_slug: slug }, query: { ...paging, sortBy: "name" } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <PublicFrame query={query} missing="There is no gallery at this address">
      {({ org, collections, total }) => (
        <Page
          title={org.name}
          about={
            org.url && (
              <Anchor href={org.url} inherit rel="noopener noreferrer">
                {org.url.replace(/^https?:\/\/|\/$/g, "")}
              </Anchor>
            )
          }
        >
          {org.description && (
            <Text maw="72ch" style={{ whiteSpace: "pre-line" }}>
              {org.description}
            </Text>
          )}
          {total ? (
            <SimpleGrid cols={{ base: 1, xs: 2, md: 3, lg: 4 }} spacing="lg">
              {collections.map((it) => (
                <Tile key={it.id} slug={slug} collection={it} />
              ))}
            </SimpleGrid>
          ) : (
            <Empty title="No collection is published yet" icon={IconBooks} />
          )}
          <Pager total={total} {...paging} />
        </Page>
      )}
    </PublicFrame>
  );
}

function Tile({ slug, collection }: { slug: string; collection: Collection }) {
  return (
    <Card component="article" className="anywhere">
      <Card.Section mb="md">
        <Cover collection={collection} />
      </Card.Section>
      <Title order={2}>
        <TextLink to="/explore/$slug/$collection" params={{ slug, collection: collection.slug }}>
          {collection.name}
          {/* Makes the whole card the link. */}
          <span style={{ position: "absolute", inset: 0 }} />
        </TextLink>
      </Title>
      <Text size="sm" lineClamp={3} mt={4}>
        {collection.caption}
      </Text>
      <Text size="xs" c="dimmed" mt="auto" pt="sm">
        {[plural(collection.pageCount, "page"), capturePeriod(collection)]
          .filter(Boolean)
          .join(" · ")}
      </Text>
    </Card>
  );
}
