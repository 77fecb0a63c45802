FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/glassdesk \
    && /opt/glassdesk/bin/pip install --no-cache-dir --constraint constraints.txt ".[otel]"

FROM python:3.12-slim
# A Hugging Face Space runs its container as user 1000.
RUN useradd --create-home --uid 1000 glassdesk && install -d -o glassdesk -m 700 /data
COPY --from=build /opt/glassdesk /opt/glassdesk
ENV PATH=/opt/glassdesk/bin:$PATH \
    GLASSDESK_HOME=/data \
    API_HOST=0.0.0.0 \
    API_PORT=8000
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["glassdesk"]
CMD ["serve"]
