# Fill in a copy outside the repository. The service refuses to start with either placeholder.
apiVersion: v1
kind: Secret
metadata:
  name: facecca
stringData:
  FACECCA_API_KEY: replace with a long random key
  FACECCA_DATABASE_URL: replace with postgresql://user:password@host/name
