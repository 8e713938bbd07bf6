"""A new field in HtmlExtractor templates, which read an element's whole text or an attribute."""

import json
import re
from collections.abc import Iterator

from fyke.languages.editing.addition import CSS_STEP, FieldAddition
from fyke.web import weburl


def texts_with(text: str, addition: FieldAddition) -> Iterator[str]:
    css = CSS_STEP.fullmatch(addition.steps[0])
    try:
        patterns = json.loads(text.strip() or "[]")
    except ValueError:
        return
    if addition.paging or not css or not isinstance(patterns, list):
        return
    path = {"cssPath": css["selector"], "fieldName": addition.field.name}
    if css["attribute"]:
        path["attr"] = css["attribute"]

    def written() -> str:
        return json.dumps(patterns, indent=2, ensure_ascii=False) + "\n"

    if addition.rule is None:
        url = weburl.normalize(addition.url)
        template = {"templateName": "page", "tableName": "records", "cssPaths": [path]}
        site = re.escape(weburl.origin_of(url)) if url else ""
        patterns.append({"urlPattern": f"{site}.*", "htmlTemplates": [template]})
        yield written()
        return
    for pattern in patterns:
        for template in pattern.get("htmlTemplates") or pattern.get("pageTemplates") or []:
            template["cssPaths"].append(path)
            yield written()
            template["cssPaths"].pop()
