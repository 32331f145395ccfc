handler='node /opt/sless/server.mjs'
caller='node /opt/sless/run-once.mjs'
