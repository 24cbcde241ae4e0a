package rest

import "sync"

// Shared holds what all stores with one configuration have in common, such as connections and tokens.
type Shared[Config comparable, Service any] struct {
	mu       sync.Mutex
	byConfig map[Config]Service
}

// For returns the service of a configuration, and connects if it is the first to ask.
func (s *Shared[Config, Service]) For(cfg Config, connect func(Config) (Service, error)) (Service, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if service, known := s.byConfig[cfg]; known {
		return service, nil
	}
	service, err := connect(cfg)
	if err != nil {
		return service, err
	}
	if s.byConfig == nil {
		s.byConfig = map[Config]Service{}
	}
	s.byConfig[cfg] = service
	return service, nil
}
