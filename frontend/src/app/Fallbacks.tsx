/** Provides the pages for an unknown address and for a view that crashed. */

import { Button, Container } from "@mantine/core";
import { ButtonLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Empty } from "@/ui/states";

export function NotFound() {
  return (
    <Container py="xl">
      <Page title="Not found">
        <Empty
          title="There is nothing at this address"
          action={<ButtonLink to="/">Go to the dashboard</ButtonLink>}
        />
      </Page>
    </Container>
  );
}

export function Crashed() {
  return (
    <Container py="xl">
      <Page title="Something went wrong">
        <Empty
          title="This view could not be shown"
          action={<Button onClick={() => location.reload()}>Reload</Button>}
        >
          Crawls and archives are not affected.
        </Empty>
      </Page>
    </Container>
  );
}
