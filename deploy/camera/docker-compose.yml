# The service and one watcher. docs/cameras.md says what goes in watch.env, beside this file.
name: facecca # as in the top folder's file, so that both use the same gallery

include:
  - ../../docker-compose.yml

services:
  watch:
    extends: {file: ../../docker-compose.yml, service: facecca}
    command: [facecca, watch] # add options here, such as --save-unknown, /data/unknown
    environment:
      FACECCA_URL: http://facecca:8000
    env_file: !override
      - {path: watch.env, required: false}
    ports: !reset []
    volumes: !override
      - watch:/data # not the service's, so the watcher sees neither the gallery nor the owner's key
    healthcheck:
      disable: true # the image's own check is for a server
    depends_on:
      facecca: {condition: service_healthy}

volumes:
  watch:
