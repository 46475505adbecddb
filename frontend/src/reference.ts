/** Shows the API reference, which Swagger UI renders from the OpenAPI document. */

import "swagger-ui-dist/swagger-ui.css";
// @ts-expect-error The package has types only for its index, which needs Node.
import showReference from "swagger-ui-dist/swagger-ui-bundle";

showReference({
  url: "/api/openapi.json",
  dom_id: "#reference",
  deepLinking: true,
  docExpansion: "none",
  validatorUrl: null,
});
