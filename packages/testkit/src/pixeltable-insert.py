"""Inserts rows into a new table, with telemetry on, as an application that uses Pixeltable would."""

import sys

import opentelemetry.instrumentation.pixeltable as pxt_otel
import pixeltable as pxt
from opentelemetry import metrics

pxt_otel.init(logs=True)
metrics.get_meter('another.library').create_counter('another.library.calls').add(1)

films = pxt.create_table('films', {'title': pxt.String})
films.insert([{'title': f'Film {number}'} for number in range(int(sys.argv[1]))])
