"""Tabs, accordions and menus that fetch what they show when they are opened."""

from tests.fidelity.example import Example
from tests.fidelity.server import data

bootstrap = Example("bootstrap", "A kettle")
jquery_ui = Example("jquery-ui", "The council")
alpine = Example("alpine", "A hotel")
radix = Example("radix", "A project")
shoelace = Example("shoelace", "A museum")
menus = Example("menus", "A shop", {r"/api/menu/(\w+)": lambda it: data(_MENUS[it.parts[0]])})
_MENUS = {"garden": ["spades", "seeds"], "help": ["returns", "contact"]}


def opens(example, question, *steps, shows):
    @example.question(question)
    def read(reader):
        for words in steps:
            reader.press(words)
        reader.sees(shows)


opens(bootstrap, "The second tab opens", "Reviews", shows="All about reviews.")
opens(
    bootstrap,
    "An accordion inside the third tab opens",
    *("Questions", "Is there a warranty?"),
    shows="All about warranty.",
)
opens(jquery_ui, "The last accordion section opens", "Parking", shows="All about parking.")
opens(alpine, "A tab that is a plain <div> opens", "Dining", shows="All about dining.")
opens(alpine, "A <details> fills when opened", "Can I bring a dog?", shows="All about dogs.")
opens(radix, "The third tab opens", "Licence", shows="All about licence.")
opens(radix, "A link in the drop-down menu opens", "Versions", "1.0", shows="The story of v1.0.")
opens(shoelace, "A tab inside a shadow root opens", "Tickets", shows="All about tickets.")
opens(shoelace, "A disclosure inside a shadow root opens", "Access", shows="All about access.")


@menus.question("A link in the menu that opens on hover works")
def hover(reader):
    reader.point("#garden > span")
    reader.press("seeds")
    reader.sees("The story of seeds.")


@menus.question("A link in the menu behind an icon works")
def open_menu(reader):
    reader.click("#burger")
    reader.press("returns")
    reader.sees("The story of returns.")
