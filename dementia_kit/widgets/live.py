"""Controls and a figure that follows them."""

import io
from base64 import b64encode
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave

from dementia_kit.errors import InputError
from dementia_kit.report import theme
from dementia_kit.report.images import least_width

_DPI = 130
_STILL_NOTE = "This is a still. In JupyterLab it moves once its cell is run."
# Hides the "model not found" that JupyterLab shows for a widget whose kernel has gone.
_HIDE_DEAD = (
    "<style>.jp-OutputArea-child:has(+ * .kit-still):not(:has(.kit-live)) {display:none}</style>"
)


class WithStill(ipywidgets.VBox):
    """A widget with a stand-in, which is seen in a report and when a notebook is reopened."""

    def __init__(self, children: list[Any]) -> None:
        super().__init__()
        self.add_class("kit-live")
        self._name = f"kit-{self.model_id}"
        hide_still = ipywidgets.HTML(f"<style>.{self._name} {{display:none}}</style>")
        hide_still.layout.display = "none"
        self.children = [hide_still, *children]

    def still(self) -> str:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(**options) | {"text/html": self.still(), "text/plain": ""}

    def _ipython_display_(self) -> None:
        """As two outputs, since a viewer that knows widgets never falls back on the HTML."""
        bundle = self._repr_mimebundle_()
        still = f'{_HIDE_DEAD}<div class="kit-still {self._name}">{bundle.pop("text/html")}</div>'
        display(bundle, {"text/html": still, "text/plain": ""}, raw=True)


class LiveFigure(WithStill):
    """`figure` holds what never changes, and is drawn once, which is why a move is quick.

    `draw` takes the controls' values, adds the rest to the figure's axes, and returns a caption.
    Only that picture, the caption and the controls' values ever leave the kernel.
    """

    def __init__(
        self,
        figure: Figure,
        draw: Callable[..., str],
        controls: list[Any],
        *,
        title: str,
        simulated: bool,
    ) -> None:
        self.controls, self.text = controls, ""
        self.picture = ipywidgets.Image(layout={"width": "100%", "max_width": "54rem"})
        self._caption = ipywidgets.HTML()
        self._draw, self._title, self._simulated = draw, title, simulated
        if simulated:
            figure.suptitle(theme.SIMULATED, x=0.995, **theme.MARK)
        figure.set_dpi(_DPI)
        self._canvas = FigureCanvasAgg(figure)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)
        for axes in figure.axes:
            axes.set_autoscale_on(False)
        self._fixed = set(self._artists())
        for control in controls:
            control.style.description_width = "initial"
            control.observe(self._refresh, "value")
        self._refresh()
        row = ipywidgets.Box(controls, layout={"flex_flow": "row wrap"})
        super().__init__([row, self.picture, self._caption])

    def _artists(self) -> list[Artist]:
        return [artist for axes in self._canvas.figure.axes for artist in axes.get_children()]

    def _refresh(self, _change: object = None) -> None:
        self._canvas.restore_region(self._background)
        try:
            self.text = self._draw(*(control.value for control in self.controls))
        except InputError as error:
            self.text = str(error)
        added = [artist for artist in self._artists() if artist not in self._fixed]
        for artist in sorted(added, key=Artist.get_zorder):
            self._canvas.figure.draw_artist(artist)
            artist.remove()
        png = io.BytesIO()
        imsave(png, self._canvas.buffer_rgba(), format="png", pil_kwargs={"compress_level": 1})
        self.picture.value = png.getvalue()
        self._caption.value = f'<div style="line-height:1.5">{self._caption_markup()}</div>'

    def _caption_markup(self) -> str:
        mark = ' <strong class="mark">Simulated data.</strong>' if self._simulated else ""
        return f"<strong>{self._title}.</strong> {escape(self.text)}{mark}"

    def still(self) -> str:
        source = f"data:image/png;base64,{b64encode(self.picture.value).decode()}"
        style = f"max-width:100%;min-width:{least_width(self._canvas.figure)}"
        return (
            f'<figure><div class="scroll" style="overflow-x:auto">'
            f'<img src="{source}" alt="{escape(self.text)}" style="{style}"></div>'
            f"<figcaption>{self._caption_markup()} {_STILL_NOTE}</figcaption></figure>"
        )
