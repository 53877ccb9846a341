FROM python:3.11-slim-bookworm
ENV PYTHONUNBUFFERED=1 VERITAS_HOME=/var/lib/veritas

COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
    && useradd --system --uid 10001 --create-home --home-dir "$VERITAS_HOME" veritas

USER 10001
WORKDIR /var/lib/veritas
EXPOSE 8000
CMD ["veritas", "web", "--host", "0.0.0.0"]
