from tests.models_v2 import write_missing_fixtures

if __name__ == "__main__":
    write_missing_fixtures()
