# The web app, PostgreSQL and a worker. Put API_OPERATOR_TOKEN, POSTGRES_PASSWORD (letters and
# digits) and your other settings into .env, beside this file.
name: glassdesk

x-glassdesk: &glassdesk
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  volumes:
    - home:/data
  depends_on:
    database:
      condition: service_healthy

x-environment: &environment
  GLASSDESK_HOME: /data
  GLASSDESK_DATABASE_URL: postgresql://glassdesk:${POSTGRES_PASSWORD:?set it in .env}@database/glassdesk

services:
  app:
    <<: *glassdesk
    environment:
      <<: *environment
      API_HOST: 0.0.0.0
      API_PORT: 8000
      API_OPERATOR_TOKEN: ${API_OPERATOR_TOKEN:?set it in .env}
    ports:
      - 127.0.0.1:${API_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/api/health")
      interval: 30s
      start_period: 30s

  worker:
    <<: *glassdesk
    command: worker
    environment: *environment

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: glassdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username glassdesk
      interval: 2s
      retries: 30

volumes:
  home:
  database:
