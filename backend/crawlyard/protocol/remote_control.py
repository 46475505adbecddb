"""What a person can do to a profile's browser."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from crawlyard.protocol.wire import HttpUrl, Text, WireModel

Pixels = Annotated[float, Field(ge=-100_000, le=100_000)]
Modifiers = Annotated[int, Field(ge=0, le=15)]
"""Alt 1, Ctrl 2, Meta 4, Shift 8."""


class Mouse(WireModel):
    type: Literal["mousePressed", "mouseReleased", "mouseMoved", "mouseWheel"]
    x: Pixels
    y: Pixels
    button: Literal["none", "left", "middle", "right"] = "none"
    click_count: int = Field(1, ge=0, le=3)
    delta_x: Pixels = 0
    delta_y: Pixels = 0
    modifiers: Modifiers = 0


class Key(WireModel):
    type: Literal["keyDown", "keyUp"]
    key: str = Field(max_length=30)
    code: str = Field("", max_length=30)
    key_code: int = Field(0, ge=0, le=255)
    modifiers: Modifiers = 0


class InsertText(WireModel):
    type: Literal["insertText"]
    text: Text


class Navigate(WireModel):
    type: Literal["navigate"] = "navigate"
    url: HttpUrl


class Show(WireModel):
    """Asks for a frame even if nothing has changed."""

    type: Literal["show"] = "show"


class Save(WireModel):
    type: Literal["save"] = "save"
    reply_to: str


Input = Mouse | Key | InsertText | Navigate | Show
INPUT: TypeAdapter[Input] = TypeAdapter(Annotated[Input, Field(discriminator="type")])
COMMAND: TypeAdapter[Input | Save] = TypeAdapter(Input | Save)
